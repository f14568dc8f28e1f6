"""Settings, units of measurement, and the workers that compute them."""
