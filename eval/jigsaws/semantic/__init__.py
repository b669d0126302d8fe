"""The semantic image model of Lea et al. 2015: where each tool is among the objects of the bench."""
