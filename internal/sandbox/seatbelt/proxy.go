package seatbelt

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"justin/internal/sandbox/network"
)

// SSHOption is shell text that sends ssh through the proxy, and is nothing in a command without one.
const SSHOption = `${JUSTIN_PROXY:+"-oProxyCommand=nc -X connect -x $JUSTIN_PROXY %h %p"}`

func proxyEnv(address netip.AddrPort) []string {
	env := []string{"JUSTIN_PROXY=" + address.String(), "NODE_USE_ENV_PROXY=1", "NO_PROXY=", "no_proxy="}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, name+"=http://"+address.String())
	}
	return env
}

func (p Policy) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	conn, err := p.Network.Dialer(nil)(ctx, kind, address)
	if denied := (network.DeniedError{}); errors.As(err, &denied) {
		fmt.Fprintln(p.Denied, denied.Address)
	}
	return conn, err
}

// A route returns the proxy through which a URL is reached, or nil.
type route = func(*url.URL) (*url.URL, error)

// ownersProxy follows the proxy variables that the command would have had.
func ownersProxy(env []string) route {
	values := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	get := func(name string) string { return cmp.Or(values[name], values[strings.ToLower(name)]) }
	config := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	return config.ProxyFunc()
}

// serve is an HTTP proxy, until the listener is closed.
func serve(listener net.Listener, dial network.DialFunc, next route) {
	quiet := log.New(io.Discard, "", 0) // standard error is the command's output
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: &http.Transport{DialContext: dial, DisableCompression: true,
			Proxy: func(r *http.Request) (*url.URL, error) { return next(r.URL) }},
		ErrorHandler: refuse, ErrorLog: quiet,
	}
	handle := func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			forward.ServeHTTP(w, r)
		} else if err := tunnel(w, r, dial, next); err != nil {
			refuse(w, r, err)
		}
	}
	_ = (&http.Server{Handler: http.HandlerFunc(handle), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}).Serve(listener)
}

// refuse gives the reason in the status line too, which is all that ssh shows.
func refuse(w http.ResponseWriter, _ *http.Request, reason error) {
	status := http.StatusBadGateway
	if errors.As(reason, new(network.DeniedError)) {
		status = http.StatusForbidden
	}
	if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
		defer client.Close()
		fmt.Fprintf(client, "HTTP/1.0 %d %[2]s\r\n\r\n%[2]s\n", status, strings.Join(strings.Fields("sandbox: "+reason.Error()), " "))
	}
}

func tunnel(w http.ResponseWriter, r *http.Request, dial network.DialFunc, next route) error {
	proxy, err := next(&url.URL{Scheme: "https", Host: r.Host})
	address := r.Host
	switch {
	case err != nil:
		return err
	case proxy != nil && proxy.Scheme != "http":
		return errors.New("on macOS, HTTPS_PROXY must begin with http://")
	case proxy != nil:
		address = net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80"))
	}
	// The request's own context ends when a client that has said all shuts its side.
	server, err := dial(context.WithoutCancel(r.Context()), "tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	if proxy == nil {
		fmt.Fprint(client, "HTTP/1.0 200 Connected\r\n\r\n")
	} else {
		fmt.Fprintf(server, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n%[2]s\r\n", r.Host, authorization(proxy.User))
	}
	go func() {
		_, _ = io.Copy(server, buffered)
		if tcp, ok := server.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}()
	_, _ = io.Copy(client, server)
	return nil
}

// authorization is the header line for a proxy's user, if it has one.
func authorization(user *url.Userinfo) string {
	if user == nil {
		return ""
	}
	password, _ := user.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
}
