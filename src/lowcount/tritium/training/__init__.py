"""Training the BDT and the networks. Only `fitting` and `networks` import the extra `train`."""
