"""What neural taggers and generators share: options, batches, reports and fingerprints."""
