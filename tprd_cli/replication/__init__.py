"""The studies behind `tprd tables` and `tprd verify`."""
