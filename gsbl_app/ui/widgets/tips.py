"""What a button does, by its text, so that it says the same wherever it appears.

A button whose tooltip depends on its place or its state sets its own.
"""

import re

from PySide6.QtGui import QKeySequence

_TIPS = {
    # Data
    "Open project…": "Open a saved project, with its data, settings and runs (Ctrl+O)",
    "Add files…": "Choose recordings, one file for each experiment (Ctrl+I)",
    "Paste a table": "Use the cells that you copied from a spreadsheet (Ctrl+V)",
    "Try an example": "Go to the examples on the welcome page",
    "Go to Data": "Add or check the recordings (Ctrl+1)",
    "Import": "Read the file as the preview shows it",
    "Remove": "Take the selected datasets out of the project. Their files are not touched",
    "Crop": "A drag across the plot keeps only that span of time",
    "Hold out": "A drag across the plot sets that span aside, to test the model on",
    "Pan": "A drag moves the view",
    "Use all times": "Undo cropping and holding out of times",
    "Back to automatic": "Let the data choose the smoothing",
    "Discover": "Find the equations (Ctrl+R)",
    # Views of a result
    "Time series": "Each state against time",
    "Residuals": "What the model leaves unexplained. It should look like plain noise",
    "Phase plane": "One state against another",
    "Phase portrait": "One state against another, with the flow and its fixed points",
    "Held out": "How well the model predicts the data that it was not fitted to",
    "Maps": "Values as colours over place and time",
    "Surface": "Values as heights over place and time",
    "Forest plot": "Each coefficient in each dataset, with its interval",
    "Correlations": "How the errors of the coefficients go together",
    "Values": "Each coefficient in each dataset, with its standard error",
    "Population": "The mean and spread of each coefficient across datasets",
    "Parameters": "The numbers fitted inside terms",
    "Terms": "How often each term occurs, and with which coefficients",
    "Members": "The different equations in the ensemble",
    "Network": "Which coefficients depend on which",
    "Pareto front": "The least error found for each number of terms",
    "Indices": "Each coefficient's share of the variance of the prediction",
    "Over time": "The shares at each time",
    "Over the field": "The shares at each place and time",
    "Pairs": "The share that two coefficients cause only together",
    "Dependence": "Predictions from independent coefficients beside those from dependent ones",
    "Equations": "The equations of the ticked runs, side by side",
    "Coefficients": "The coefficients of the ticked runs",
    "Predictions": "The predictions of the ticked runs, overlaid",
    "Metrics": "How the ticked runs score",
    "Settings": "The settings in which the ticked runs differ",
    "‹ Previous": "The page of plots before this one",
    "Next ›": "The page of plots after this one",
    # Further work on a result
    "Bootstrap": "Build an ensemble by searching resampled data",
    "Evolution": "Build an ensemble by evolving sets of terms",
    "Import a table…": "Use an ensemble made elsewhere, from a table of its coefficients",
    "Compute bands": "Solve the equations for many draws of their coefficients",
    "Compute": "Compute the indices and compare the laws, for every dataset",
    "Suggest": "Find the start or input that would best tell the rivals apart",
    "Add": "Add a column for this condition",
    "Remove column": "Forget the condition in the selected column",
    "Reset": "Put back the value from the fit",
    "Reset all": "Put every slider back to its value from the fit",
    "Show more": "Add sliders for further coefficients",
    "Browse…": "Choose the folder and the name, and save",
    "Retry": "Try the same again",
    "Copy details": "Copy the technical details, for a bug report",
}


def tip(text: str) -> str:
    return with_native_keys(_TIPS.get(text, ""))


def with_native_keys(text: str) -> str:
    """On macOS, Qt's Ctrl is the Command key."""
    native = QKeySequence.SequenceFormat.NativeText
    return re.sub(r"Ctrl\+\w", lambda keys: QKeySequence(keys[0]).toString(native), text)
