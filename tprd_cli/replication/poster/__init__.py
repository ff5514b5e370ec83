"""Wang and Chaib-draa (2012), on streaming regression."""
