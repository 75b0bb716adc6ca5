#include "serve/listener.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    MOST_PORT = 65535,
    NAME_SIZE = 256
};

/* Copies the host without its brackets, and gives what follows it. */
static const char *split_host(const char *authority, char host[NAME_SIZE])
{
    bool in_brackets = *authority == '[' && strchr(authority, ']');
    Span name = {authority + in_brackets,
                 strcspn(authority + in_brackets, in_brackets ? "]" : ":")};
    text_copy_span(host, NAME_SIZE, name);
    return name.start + name.length + in_brackets;
}

static bool is_loopback_address(const char *text)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, text, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, text, &six) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&six) ||
            (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET));
}

bool host_header_is_trusted(const char *header, const char *allowed)
{
    char host[NAME_SIZE];
    const char *rest = split_host(header, host);
    int port;
    if (*rest && !(*rest == ':' && parse_index(span_of(rest + 1), &port)))
        return false;
    for (Span entry; allowed && text_next_token(&allowed, ",", &entry);) {
        char text[NAME_SIZE];
        char name[NAME_SIZE];
        text_copy_span(text, sizeof text, entry);
        split_host(text, name);
        if (strcasecmp(name, host) == 0)
            return true;
    }
    return strcasecmp(host, "localhost") == 0 || is_loopback_address(host);
}

/* Gives the socket, or -1 with errno set. */
static int listen_on(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)); /* connections inherit it */
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int failure = errno;
    close(fd);
    errno = failure;
    return -1;
}

/* Takes the first address of that family which this machine has. */
static int listen_on_family(const struct addrinfo *addresses, int family)
{
    errno = EADDRNOTAVAIL;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        int fd = address->ai_family == family ? listen_on(address) : -1;
        if (fd >= 0 || (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT))
            return fd;
    }
    return -1;
}

static void describe(Listener *listener)
{
    struct sockaddr_storage own = {0};
    socklen_t size = sizeof own;
    char host[INET6_ADDRSTRLEN] = "";
    char port[8] = "";
    getsockname(listener->socket, (struct sockaddr *)&own, &size);
    getnameinfo((struct sockaddr *)&own, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->is_loopback = is_loopback_address(host);
    text_format(listener->url, sizeof listener->url,
                own.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

bool listener_open(Listener *listener, const char *address, Error *error)
{
    char host[NAME_SIZE];
    const char *port = split_host(LISTENER_USUAL_ADDRESS, host);
    const char *rest = address[strspn(address, "0123456789")] ? split_host(address, host) : address;
    port = rest == address && *rest != ':' ? address : *rest ? rest + 1 : port + 1;
    int number;
    if (!parse_index(span_of(port), &number) || number > MOST_PORT ||
        (*rest && *rest != ':' && rest != address))
        return error_set(error, ERROR_USAGE,
                         "--listen takes an address and a port, such as 127.0.0.1:9101, "
                         "[::1]:9101 or :9101, not '%s'",
                         address);

    struct addrinfo *addresses;
    int code = getaddrinfo(*host ? host : NULL, port,
                           &(struct addrinfo){.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM},
                           &addresses);
    if (code)
        return error_set(error, ERROR_USAGE, "cannot listen on %s: %s", address,
                         gai_strerror(code));

    /* IPv6's wildcard covers IPv4 too, while a name such as localhost is mostly tried with IPv4. */
    listener->socket = listen_on_family(addresses, *host ? AF_INET : AF_INET6);
    if (listener->socket < 0 && (errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT))
        listener->socket = listen_on_family(addresses, *host ? AF_INET6 : AF_INET);
    int failure = errno;
    freeaddrinfo(addresses);
    if (listener->socket < 0)
        return error_set(error, ERROR_FAILURE, "cannot listen on %s: %s%s", address,
                         strerror(failure),
                         failure == EADDRINUSE ? "; --listen chooses another port" : "");
    describe(listener);
    return true;
}
