"""Fitting the papers' models. Serving imports nothing from here, and so needs neither gensim nor CRFsuite."""
