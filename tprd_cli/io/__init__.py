"""Tables, model files and the built-in data sets."""
