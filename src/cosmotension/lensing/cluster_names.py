"""The names of `cosmotension.clusters` that `cosmotension.lensing` offers too. It is loaded on first use."""

from cosmotension.clusters import Cluster, cluster_dataset, mock_catalogue, read_catalogue

__all__ = ["Cluster", "cluster_dataset", "mock_catalogue", "read_catalogue"]
