"""The mappings of RapidMiner's classes, a module for each family. `registry` finds them all."""
