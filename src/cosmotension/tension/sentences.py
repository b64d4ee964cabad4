"""Proposition 1 in words."""

from cosmotension.tension.results import Narrowing, describe_bounds


def cuts_nothing(narrowing: Narrowing) -> bool:
    return narrowing.log_volume is not None and max(-narrowing.log_volume, narrowing.log_volume_error) < 1e-9


def under_bounds(stated: Narrowing) -> str:
    start = f"With {describe_bounds(stated.bounds)},"
    if stated.log_r is None:
        sentence = f"{start} log S = {stated.log_s}; the runs cannot give log R there."
    else:
        sentence = f"{start} log R = {stated.log_r} and log S = {stated.log_s}."
    if cuts_nothing(stated):
        sentence += " These bounds cut nothing from the prior."
    if stated.posterior_kept < 0.95:
        sentence += f" These bounds cut {1 - stated.posterior_kept:.0%} of a posterior."
    return sentence


def conclusion(whole: Narrowing, last: Narrowing, complete: bool) -> str:
    assert whole.log_r and last.log_r
    box = "that leaves the posteriors alone" if complete else "whose volume the runs can measure"
    course = f"log R goes from {whole.log_r} to {last.log_r} in the narrowest box {box}"
    margin = 2 * (last.log_r.error or 0)
    if whole.log_r.value < -2 * (whole.log_r.error or 0):
        return f"R is below 1 under the runs' own prior: {course}."
    if last.log_r.value < -margin:
        return (
            f"A narrower prior puts R below 1: {course}. If such a prior is physically reasonable, "
            f"Proposition 1 finds {'tension' if last.log_r.value < -1 else 'a slight tension'}."
        )
    if not complete:
        return f"Whether a narrower prior puts R below 1 is not known: {course}, and may fall further."
    if last.log_r.value < margin:
        return f"The narrowest prior brings R to 1, within its error: {course}."
    return f"R stays above 1: {course}."
