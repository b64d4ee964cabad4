from .core.dataset import Dataset as Dataset
from .core.distributions import LogUniform as LogUniform
from .core.distributions import Normal as Normal
from .core.distributions import Periodic as Periodic
from .core.distributions import TruncatedNormal as TruncatedNormal
from .core.distributions import Uniform as Uniform
from .core.errors import InputError as InputError
from .core.gaussian_data import GaussianData as GaussianData
from .core.prior import Prior as Prior
from .cosmology.models import lcdm as lcdm
from .cosmology.models import load_model as load_model
from .cosmology.registry import load_dataset as load_dataset

__version__: str
from .clusters.fit import fit_cluster as fit_cluster
from .core.cobaya_model import cobaya_dataset as cobaya_dataset
from .core.estimate import Estimate as Estimate
from .formats.read import read as read
from .formats.write import write as write
from .runs.merging import merge as merge
from .runs.nested import NestedRun as NestedRun
from .runs.reweighting import reweight as reweight
from .runs.weighted import WeightedRun as WeightedRun
from .sampling.evidence import evidence as evidence
from .sampling.sample import sample as sample
from .studies.compare import compare as compare
from .studies.execute import run_study as run_study
