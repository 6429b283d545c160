"""Brings files of earlier releases up to date as they are read. Nothing else knows of old formats."""
