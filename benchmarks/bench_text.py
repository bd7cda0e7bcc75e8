"""Text to TF-IDF beside scikit-learn, and the time and memory of learning from 100,000 documents."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import heading, race

import kutna as kt
from kutna.core.vectors import Vector

LATIN, CZECH = "abcdefghijklmnopqrstuvwxyz", "aábcčdeéěhiíjklmnoprřsštuůvyýzž"
CLASSES = 5
LEARNERS = {
    "naive_bayes": kt.naive_bayes,
    "logistic_regression": kt.logistic_regression,
    "svm, linear": lambda table: kt.svm(table, kernel="linear"),
    "knn, cosine": lambda table: kt.knn(table, metric="cosine"),
    "gradient_boosting, 10 rounds": lambda table: kt.gradient_boosting(table, 10),
    "kmeans, k = 5": lambda table: kt.kmeans(table, CLASSES),
}


def corpus(documents, length, terms, letters=LATIN):
    """Sentences of made-up words that follow Zipf's law. One word in ten leans to the document's class."""
    random = np.random.default_rng(0)
    words = {"".join(random.choice(list(letters), size)) for size in random.integers(2, 12, 2 * terms)}
    words = pl.Series(random.permutation(sorted(words))[:terms])
    classes, shares = random.integers(CLASSES, size=documents), 1 / np.arange(3, terms + 3)
    owners = np.repeat(np.arange(documents), 1 + random.poisson(length - 1, documents))
    ranks = random.choice(terms, len(owners), p=shares / shares.sum())
    ranks = np.where(random.random(len(owners)) < 0.1, (ranks + 500 * (1 + classes[owners])) % terms, ranks)
    marks = pl.Series(["", ",", "."]).gather(random.choice(3, len(owners), p=[0.88, 0.06, 0.06]))
    frame = pl.DataFrame({"owner": owners, "text": words.gather(ranks) + marks})
    texts = frame.group_by("owner", maintain_order=True).agg(pl.col("text").str.join(" "))["text"]
    return pl.DataFrame({"text": texts.str.head(1).str.to_uppercase() + texts.str.slice(1), "class": classes})


def tf_idf(job, frame):
    from sklearn.feature_extraction.text import TfidfVectorizer

    table, texts = kt.read(frame, label="class"), frame["text"].to_list()
    matrices = {}

    def compare(name, result):
        matrices[name] = Vector.of(result, "text").matrix(result) if name == "Kutna" else result
        return f"values within {abs(matrices[name] - matrices['Kutna']).max():.0e}" if name != "Kutna" else "reference"

    race(job, lambda: kt.vectorize(table), {"scikit-learn": lambda: TfidfVectorizer().fit_transform(texts)}, compare)


def learn(name, path):
    """From the file to a model that is shown and applied, in a process of its own so that the peak is its own."""
    start = time.perf_counter()
    table = kt.read(path, label="class")
    vectors = kt.vectorize(kt.tokenize(table))
    model = LEARNERS[name](vectors)
    assert model.findings
    applied = kt.apply(model, kt.read(pl.read_parquet(Path(path).with_stem("new")), label="class"))
    took = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if "cluster" in applied.columns:
        quality = f"adjusted Rand {kt.cluster_quality(applied).metrics['adjusted_rand']:.2f}"
    else:
        quality = f"accuracy {kt.performance(applied).metrics['accuracy']:.2f}"
    print(f"| {name} | {vectors.metrics['terms']:,} | {took:.1f} s | {peak / 2**30:.2f} GB | {quality} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "documents.parquet"
        subprocess.run([sys.executable, __file__, "write", path], check=True)
        print("\n## 100,000 documents of 100 words\n")
        print("| Learner | Terms | File to predictions | Peak memory | On 1,000 new documents |", flush=True)
        print("|---|---|---|---|---|", flush=True)
        for name in LEARNERS:
            subprocess.run([sys.executable, __file__, name, path], check=True)
    heading("Text to TF-IDF")
    tf_idf("1,000 sentences of 12 words", corpus(1000, 12, 5000))
    tf_idf("2,000 documents of 1,000 words", corpus(2000, 1000, 100_000))
    tf_idf("20,000 documents of 60 words, with accents", corpus(20_000, 60, 50_000, CZECH))
    tf_idf("100,000 documents of 50 words", corpus(100_000, 50, 50_000))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    elif sys.argv[1] == "write":
        frame = corpus(101_000, 100, 50_000)
        frame[1000:].write_parquet(sys.argv[2])
        frame[:1000].write_parquet(Path(sys.argv[2]).with_stem("new"))
    else:
        learn(*sys.argv[1:])
