/*
 * address.h
 *		The network addresses that no request may reach.
 */
#ifndef NCDC_ADDRESS_H
#define NCDC_ADDRESS_H

#include <netinet/in.h>

#include "base/text.h"

/* Link-local addresses, and fd00:ec2::/32: clouds serve a machine's credentials there. */
static inline bool
address_is_link_local(const struct sockaddr *address)
{
	const struct in6_addr *six;

	if (address->sa_family == AF_INET)
		return memcmp(&((const struct sockaddr_in *) address)->sin_addr, "\xa9\xfe", 2) == 0;
	if (address->sa_family != AF_INET6)
		return false;
	six = &((const struct sockaddr_in6 *) address)->sin6_addr;
	return IN6_IS_ADDR_LINKLOCAL(six) || memcmp(six, "\xfd\x00\x0e\xc2", 4) == 0 ||
		   (IN6_IS_ADDR_V4MAPPED(six) && memcmp(six->s6_addr + 12, "\xa9\xfe", 2) == 0);
}

#endif
