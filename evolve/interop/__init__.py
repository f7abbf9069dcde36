"""Files and objects of neat-python, in and out, and networks as stand-alone Python."""
