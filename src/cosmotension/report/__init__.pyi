from .figures.posteriors import plot_contours as plot_contours
from .figures.posteriors import plot_direction as plot_direction
