"""The default model: its recipe (`build`) and the measurements in its model card."""
