"""A model that resists outliers: each row gets its own noise, from its leave-one-out error."""
