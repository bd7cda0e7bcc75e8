"""RapidMiner process files, translated into Kutna's own steps."""

from kutna.process.file import is_rapidminer
from kutna.process.rapidminer.graph import Remark
from kutna.process.rapidminer.translation import Translation, translate

__all__ = ["Remark", "Translation", "is_rapidminer", "translate"]
