"""The linear-chain CRF that all sequence layers share, and its training."""
