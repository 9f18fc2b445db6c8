# A real Temporal server and a real S3 store. The tests start both on loopback, since they also kill them.
conda_install temporal temporalio-cli seaweedfs
export PAWS_TEST_TEMPORAL="$TOOLS/temporal/bin/temporal"
export PAWS_TEST_WEED="$TOOLS/temporal/bin/weed"
