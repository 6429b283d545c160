# A simulated cohort of 2,532 pneumonia patients, with 14 sickness indicators.
name: pneumonia14
