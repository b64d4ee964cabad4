from .cosmology.lcdm import lcdm as lcdm
from .cosmology.registry import load_dataset as load_dataset
from .model.dataset import Dataset as Dataset
from .model.distributions import LogUniform as LogUniform
from .model.distributions import Normal as Normal
from .model.distributions import TruncatedNormal as TruncatedNormal
from .model.distributions import Uniform as Uniform
from .model.errors import InputError as InputError
from .model.prior import Prior as Prior

__version__: str
from .formats.read import read as read
from .formats.write import write as write
from .model.cobaya_model import cobaya_dataset as cobaya_dataset
from .runs.estimate import Estimate as Estimate
from .runs.merging import merge as merge
from .runs.nested import NestedRun as NestedRun
from .runs.reweighting import reweight as reweight
from .runs.weighted import WeightedRun as WeightedRun
from .sampling.sample import sample as sample
from .studies.cluster import fit_cluster as fit_cluster
from .studies.runner import run_study as run_study
from .tension.compare import compare as compare
