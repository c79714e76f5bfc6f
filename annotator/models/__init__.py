"""The CRF engine and the model of each layer. This package uses neither SQL nor Qt."""
