from .closed_forms import Gaussian as Gaussian
from .closed_forms import gaussian_tension as gaussian_tension
from .closed_forms import top_hat_tension as top_hat_tension
from .fit_quality import goodness_of_fit as goodness_of_fit
from .location.posterior_average import posterior_average_log_r as posterior_average_log_r
