"""Tang, Wang and Xia (2016), on Student-t process regression."""
