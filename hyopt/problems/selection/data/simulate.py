"""Make the simulated pneumonia cohorts in this folder. No row describes a real person.

They follow the description in Fouskakis and Draper (2002), whose Rand data is not public: 2,532 patients,
83 correlated indicators of which 14 form a core scale, and costs from 30 seconds to 10 minutes of
abstraction at $20 an hour. The names, distributions, effects and death rate are this project's assumptions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

SEED, PATIENTS, DEATH_RATE, DOLLARS_A_MINUTE = 2002, 2532, 0.16, 20 / 60

# Hidden states of a patient, which share a general sickness, and their effects on the log odds of death.
STATES = {
    "lung": 0.62,
    "circulation": 0.62,
    "kidney": 0.58,
    "brain": 0.62,
    "infection": 0.3,
    "frailty": 0.62,
    "heart": 0.36,
}

# Name: minutes to abstract, the state that it reflects, its correlation with that state, and its form.
CORE = {
    "apache_ii": (10, "all", 0.86, "normal 17 5.5 0"),
    "age": (0.5, "frailty", 0.55, "age"),
    "systolic_bp": (0.5, "circulation", -0.72, "normal 132 24 0"),
    "chest_xray_chf": (2.5, "heart", 0.78, "score 0.34 0.13"),
    "blood_urea_nitrogen": (1.5, "kidney", 0.85, "lognormal 23 0.5 0"),
    "coma_score": (2.5, "brain", 0.86, "score 0.36 0.2 0.1 0.04"),
    "serum_albumin": (1.5, "frailty", -0.68, "normal 3.4 0.5 1"),
    "short_of_breath": (1, "lung", 0.6, "flag 0.6"),
    "respiratory_distress": (1, "lung", 0.8, "flag 0.24"),
    "septic_complications": (3, "infection", 0.85, "flag 0.12"),
    "prior_respiratory_failure": (2, "lung", 0.55, "flag 0.09"),
    "recently_hospitalized": (2, "frailty", 0.5, "flag 0.22"),
    "ambulatory_score": (2.5, "frailty", 0.76, "score 0.5 0.24 0.1"),
    "temperature": (0.5, "infection", 0.42, "normal 38.1 0.9 1"),
}
MEASURED = {
    "respiratory_rate": (0.5, "lung", 0.55, "lognormal 25 0.26 0"),
    "heart_rate": (0.5, "circulation", 0.48, "normal 98 17 0"),
    "diastolic_bp": (0.5, "circulation", -0.58, "normal 74 13 0"),
    "weight": (0.5, "frailty", -0.34, "lognormal 65 0.2 0"),
    "arterial_po2": (3, "lung", -0.74, "lognormal 64 0.22 0"),
    "arterial_pco2": (3, "lung", 0.42, "lognormal 38 0.2 0"),
    "arterial_ph": (3, "circulation", -0.55, "normal 7.42 0.06 2"),
    "serum_creatinine": (1.5, "kidney", 0.76, "lognormal 1.2 0.4 1"),
    "serum_sodium": (1.5, "kidney", 0.2, "normal 137 5 0"),
    "serum_potassium": (1.5, "kidney", 0.4, "normal 4.2 0.55 1"),
    "serum_bicarbonate": (1.5, "kidney", -0.36, "normal 25 3.6 0"),
    "serum_glucose": (1.5, "infection", 0.2, "lognormal 135 0.34 0"),
    "serum_bilirubin": (1.5, "infection", 0.3, "lognormal 0.8 0.5 1"),
    "white_cell_count": (1.5, "infection", 0.55, "lognormal 12.5 0.42 1"),
    "band_forms": (2, "infection", 0.62, "lognormal 8 0.7 0"),
    "hematocrit": (1.5, "frailty", -0.36, "normal 38 5 0"),
    "platelet_count": (1.5, "infection", -0.26, "lognormal 250 0.34 0"),
    "urine_output": (5, "kidney", -0.6, "lognormal 1400 0.45 0"),
    "days_of_symptoms": (2, "infection", -0.1, "lognormal 4 0.7 0"),
    "lobes_involved": (3, "lung", 0.62, "score 0.42 0.16 0.05"),
    "comorbidity_score": (7.5, "frailty", 0.74, "score 0.8 0.55 0.3 0.14 0.05"),
    "daily_living_score": (5, "frailty", 0.8, "score 0.6 0.42 0.27 0.15 0.07"),
    "cardiomegaly_score": (2.5, "heart", 0.66, "score 0.36 0.1"),
    "admitted_from": (1, "frailty", 0.55, "category home relatives nursing_home"),
    "smoking": (1, "lung", 0.2, "category never former current"),
}
# Yes-or-no findings by state: name, minutes, correlation and rate.
FINDINGS = {
    "lung": "copd 1.5 .35 .3; asthma 1.5 .05 .07; home_oxygen 1.5 .45 .05; cyanosis 1 .62 .08; wheezing 1 .2 .25;"
    "pleural_effusion 2.5 .4 .2; intubated 2 .78 .05; hemoptysis 1 .1 .05; chest_pain 1 -.15 .22",
    "circulation": "shock 2 .82 .05; vasopressors 2.5 .76 .04; mottled_skin 1.5 .6 .06; syncope 1.5 .25 .05",
    "kidney": "chronic_renal_failure 1.5 .66 .08; dehydration 2 .52 .25; diabetes 1 .2 .18; diuretics 2 .25 .32",
    "brain": "confusion 1.5 .7 .28; dementia 1.5 .52 .17; prior_stroke 1.5 .4 .15; aspiration 3 .56 .1;"
    "seizures 1.5 .25 .03; incontinence 2 .52 .2; dysphagia 2 .45 .1",
    "infection": "positive_blood_culture 4 .66 .09; chills 1 .05 .3; purulent_sputum 1.5 .15 .45;"
    "steroids 2 .2 .1; prior_antibiotics 2 .08 .24; urinary_infection 2.5 .3 .13",
    "frailty": "male 0.5 .05 .48; cancer 2 .4 .12; weight_loss 2 .46 .13; pressure_sores 2 .62 .07;"
    "feeding_tube 1.5 .6 .04; do_not_resuscitate 1.5 .66 .09; liver_disease 1.5 .15 .03; alcoholism 1.5 .05 .06",
    "heart": "heart_failure 1.5 .72 .26; prior_infarction 1.5 .46 .16; atrial_fibrillation 2.5 .5 .15;"
    "angina 1.5 .3 .15; hypertension 1 .12 .4; leg_edema 1 .52 .2",
}
SHARE_MISSING = {"arterial_po2": 0.2, "arterial_pco2": 0.2, "arterial_ph": 0.2, "urine_output": 0.3}


def observe(score: np.ndarray, form: str) -> pd.Series:
    """Turn a standard normal score into what a chart would show."""
    kind, *words = form.split()
    if kind == "category":
        return pd.Series(np.array(words)[np.digitize(score, [0.1, 0.8])])
    if kind == "age":
        return pd.Series(np.round(65 + 34 * expit(0.95 * score - 0.45))).astype("Int64")
    numbers = [float(word) for word in words]
    if kind in ("flag", "score"):
        return pd.Series((score[:, None] > -ndtri(numbers)).sum(axis=1))
    centre, spread, digits = numbers
    values = centre + spread * score if kind == "normal" else centre * np.exp(spread * score)
    return pd.Series(values.clip(min=0).round(int(digits))).astype("Float64" if digits else "Int64")


def simulate() -> tuple[pd.DataFrame, pd.Series]:
    """The cohort, with the outcome last, and each indicator's cost."""
    rng = np.random.default_rng(SEED)
    sickness = rng.standard_normal(PATIENTS)
    states = {name: 0.55 * sickness + np.sqrt(1 - 0.55**2) * rng.standard_normal(PATIENTS) for name in STATES}
    risk = np.sum([effect * states[name] for name, effect in STATES.items()], axis=0)
    states["all"] = (risk - risk.mean()) / risk.std()
    liability = risk + rng.logistic(size=PATIENTS)

    indicators = CORE | MEASURED
    for state, findings in FINDINGS.items():
        for name, minutes, correlation, rate in map(str.split, findings.split(";")):
            indicators[name] = (float(minutes), state, float(correlation), f"flag {rate}")
    columns = {}
    for name, (_, state, strength, form) in indicators.items():
        score = strength * states[state] + np.sqrt(1 - strength**2) * rng.standard_normal(PATIENTS)
        columns[name] = observe(score, form).mask(rng.random(PATIENTS) < SHARE_MISSING.get(name, 0))
    columns["died"] = pd.Series(liability > np.quantile(liability, 1 - DEATH_RATE)).astype(int)
    costs = pd.Series({name: round(entry[0] * DOLLARS_A_MINUTE, 2) for name, entry in indicators.items()})
    return pd.DataFrame(columns), costs.rename("cost").rename_axis("variable")


if __name__ == "__main__":
    cohort, prices = simulate()
    for chosen in (list(CORE), list(prices.index)):
        stem = Path(__file__).with_name(f"simulated-pneumonia{len(chosen)}")
        cohort[[*chosen, "died"]].to_csv(f"{stem}.csv", index=False, lineterminator="\n")
        prices[chosen].to_csv(f"{stem}-costs.csv", lineterminator="\n")
