"""Training. The only part that imports PyTorch."""

# The network that each --method trains. Named as text, so that --help need not load PyTorch.
NETWORKS = {
    "evolute": "playmimic.training.networks.evolute:Evolute",
    "ff-bc": "playmimic.training.networks.policy:PolicyNetwork",
}
