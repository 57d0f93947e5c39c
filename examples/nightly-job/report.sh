#!/bin/sh
echo "the report for $PADQ_QUANTUM_END is done"
