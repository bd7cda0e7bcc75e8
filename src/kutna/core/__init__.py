"""Values, operators, lineage and replay: what every other package stands on."""
