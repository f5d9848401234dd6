/*
 * test_address.c
 *		Which addresses count as link-local.  Only numbers are compared: no socket is made.
 */
#include <arpa/inet.h>

#include "base/address.h"
#include "support/support.h"

static bool
is_refused(const char *text)
{
	struct sockaddr_in6 six = {.sin6_family = AF_INET6};
	struct sockaddr_in four = {.sin_family = AF_INET};

	if (inet_pton(AF_INET, text, &four.sin_addr) == 1)
		return address_is_link_local((struct sockaddr *) &four);
	REQUIRE(inet_pton(AF_INET6, text, &six.sin6_addr) == 1);
	return address_is_link_local((struct sockaddr *) &six);
}

TEST(address_ranges_end_where_they_should)
{
	static const char *const refused[] = {
		"169.254.0.0", "169.254.255.255", "fe80::", "febf::1", "::ffff:169.254.0.1", "fd00:ec2::1"};
	static const char *const allowed[] = {
		"169.253.255.255", "169.255.0.0",	   "127.0.0.1",	 "::1",
		"fec0::",		   "::ffff:192.0.2.1", "fd00:ec3::1"};

	for (int i = 0; i < COUNT_OF(refused); i++)
		REQUIRE(is_refused(refused[i]));
	for (int i = 0; i < COUNT_OF(allowed); i++)
		REQUIRE(!is_refused(allowed[i]));
}
