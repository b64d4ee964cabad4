from .marginal import laplace_mode as laplace_mode
from .marginal import log_marginal as log_marginal
from .populations import BetaPopulation as BetaPopulation
from .populations import GaussianPopulation as GaussianPopulation
from .populations import RadialPopulation as RadialPopulation
from .shear import apply_shear as apply_shear
