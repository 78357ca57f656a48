"""From a name, a file or a frame to a data set."""
