"""A calibrated p: the share of consistent mock data whose log S is as low as the one observed."""
