"""`sample:reviews`: generated hotel reviews, for trying the text operators."""

import numpy as np
import polars as pl

from kutna.core.table import Table

_ROWS = 600
# What a guest may write about, with words of praise and of blame for each.
_SUBJECTS = {
    "room": ("spacious bright spotless quiet", "cramped dirty noisy damp"),
    "bed": ("comfortable wide firm", "lumpy narrow creaky"),
    "breakfast": ("fresh delicious generous varied", "cold stale meagre overpriced"),
    "receptionist": ("friendly helpful welcoming", "rude slow careless"),
    "bathroom": ("clean modern warm", "mouldy tiny smelly"),
    "location": ("central convenient peaceful", "remote unsafe loud"),
}
_SENTENCES = ("The {} was {}.", "We found the {} {}.", "Our {} was really {}.", "I thought the {} rather {}.")
_OPENINGS = ("We stayed two nights.", "I was here for work.", "A weekend trip with the children.", "Arrived late.")


def reviews() -> Table:
    """Most of a review's sentences agree with its verdict, and some do not."""
    random = np.random.default_rng(3)
    pleased = random.random(_ROWS) < 0.6

    def review(is_pleased: bool) -> str:
        sentences = [random.choice(_OPENINGS)]
        for subject in random.choice(list(_SUBJECTS), random.integers(2, 6), replace=False):
            words = _SUBJECTS[subject][int(is_pleased != (random.random() < 0.85))].split()
            sentences.append(random.choice(_SENTENCES).format(subject, random.choice(words)))
        return " ".join(sentences)

    frame = pl.DataFrame({"review": list(map(review, pleased)), "verdict": np.where(pleased, "good", "bad")})
    table = Table(frame, {"review": "text"}).with_roles({"verdict": "label"})
    return table.noting("This table is generated. No real guest wrote these reviews.")
