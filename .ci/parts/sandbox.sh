# bubblewrap, and a Python that an ordinary user can run. Landlock comes with the kernel.
apt_install bubblewrap python3
# Lets the tests fetch the real git and filesystem servers with uvx and npx, from inside the sandbox.
export PAWS_TEST_REGISTRIES=1
