#!/bin/sh
echo "the report for $PADQ_QUANTUM_START is done"
