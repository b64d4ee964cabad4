from .catalogue.read import read_catalogue as read_catalogue
from .dataset import cluster_dataset as cluster_dataset
from .fit import fit_cluster as fit_cluster
from .halos import Cluster as Cluster
from .mocks import mock_catalogue as mock_catalogue
