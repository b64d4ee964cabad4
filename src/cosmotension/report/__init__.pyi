from .figures.evidence import plot_evidence as plot_evidence
from .figures.matrix import plot_sigmas as plot_sigmas
from .figures.narrowing import plot_sensitivity as plot_sensitivity
from .figures.posteriors import plot_contours as plot_contours
from .figures.posteriors import plot_direction as plot_direction
from .figures.priors import plot_prior_posterior as plot_prior_posterior
from .latex import latex_table as latex_table
from .page import write_report as write_report
