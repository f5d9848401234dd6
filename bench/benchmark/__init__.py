"""Times ncdc_fdw beside its peers on generated inputs. bench/run is the way in."""
