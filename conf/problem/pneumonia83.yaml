# A simulated cohort of 2,532 pneumonia patients, with 83 sickness indicators.
name: pneumonia83
