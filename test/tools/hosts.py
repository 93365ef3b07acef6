"""The shapes of the configurations that hosts have, each with a policy that switching Convoy on must keep."""

POLICY = """
[ssl_sect]
system_default = system_default_sect
[system_default_sect]
MinProtocol = TLSv1.3
"""

# Debian 12 has the section, with everything in it commented out.
DEBIAN = f"""openssl_conf = openssl_init
config_diagnostics = 1
[openssl_init]
ssl_conf = ssl_sect
{POLICY}"""

# Ubuntu 24.04 lists the default provider, and leaves it to load by itself.
UBUNTU = f"""openssl_conf = openssl_init
config_diagnostics = 1
[openssl_init]
providers = provider_sect
ssl_conf = ssl_sect
[provider_sect]
default = default_sect
[default_sect]
# activate = 1
{POLICY}"""

# A file from before OpenSSL 3.
UPGRADED = f"""openssl_conf = default_conf
[default_conf]
ssl_conf = ssl_sect
{POLICY}"""


def with_providers(properties, providers=("default", "legacy"), section="openssl_init"):
    listed = "".join(f"{name} = active\n" for name in providers)
    return f"""openssl_conf = {section}
[{section}]
providers = our_providers
alg_section = our_algorithms
ssl_conf = ssl_sect
[our_providers]
{listed}
[active]
activate = 1
[our_algorithms]
{properties}
{POLICY}"""
