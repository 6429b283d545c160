# CHC: cross only distant parents, by HUX, keep the best distinct strings, and diverge once nothing changes.
name: chc
