"""NEAT (Stanley and Miikkulainen 2002), over flat arrays in compiled code."""
