"""A frozen pretrained encoder, whose hidden states are dense features of the CRFs."""
