"""The classical features of the capsulorhexis paper: interest points, and what is made of their words."""
