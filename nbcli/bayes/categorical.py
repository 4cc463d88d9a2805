"""Categorical Naive Bayes."""

from nbcli.bayes.multinomial import Multinomial


class Categorical(Multinomial):
    """P(value | c) = (count + alpha) / (the class's filled cells + alpha * categories)

    A column is a field in which a row has one feature, so this is the multinomial's sum.
    """
