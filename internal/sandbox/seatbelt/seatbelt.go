// Package seatbelt confines a command on macOS, through sandbox-exec.
//
// Seatbelt can tell only "localhost" from "anywhere", so it cannot close the LAN
// and leave the internet open. A command therefore connects to nothing but
// granted local ports and a proxy, which dials by the network rule.
//
// Nothing here needs macOS to compile, so that it can be tested anywhere.
package seatbelt

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/sandbox/network"
)

// Program applies a profile. It is part of macOS, and never looked up on PATH.
const Program = "/usr/bin/sandbox-exec"

//go:embed base.sb
var base string

// Policy is what a command may reach.
type Policy struct {
	// Read and Write are real paths. One that is missing or holds a link stays closed.
	Read, Write []string
	Network     network.Rule // resolved
	// Denied is told the addresses that the proxy refuses, one to a line.
	Denied io.Writer
}

// Confine changes a command that has not started so that it runs under the
// policy. The command reaches the network until the proxy is closed.
func (p Policy) Confine(command *exec.Cmd) (proxy net.Listener, err error) {
	if proxy, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	go serve(proxy, p.dial, ownersProxy(command.Env))
	address := netip.MustParseAddrPort(proxy.Addr().String())
	command.Env = append(command.Env, proxyEnv(address)...)
	command.Args = slices.Concat([]string{Program}, p.arguments(address.Port()), []string{"--", command.Path}, command.Args[1:])
	command.Path = Program
	return proxy, nil
}

// The rules for one path, which %[1]s stands for.
const (
	readRules  = "(allow file-read* (subpath %[1]s))\n"
	writeRules = "(allow file-read* file-write* (subpath %[1]s))\n" +
		"(allow network-bind network-inbound (local unix-socket (subpath %[1]s)))\n" +
		"(allow network-outbound (remote unix-socket (subpath %[1]s)))\n" +
		// A subpath includes the folder itself, which a command could swap for a link.
		"(deny file-write-unlink (literal %[1]s))\n"
)

// arguments returns the profile and its parameters. A path is only ever a
// parameter, so that no file's name can become a rule.
func (p Policy) arguments(proxyPort uint16) (args []string) {
	var profile, linkable strings.Builder
	profile.WriteString(base)
	for i, path := range slices.Concat(p.Read, p.Write) {
		if resolved, err := filepath.EvalSymlinks(path); err != nil || resolved != path {
			continue
		}
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, path))
		if param := fmt.Sprintf(`(param "P%d")`, i); i < len(p.Read) {
			fmt.Fprintf(&profile, readRules, param)
		} else {
			fmt.Fprintf(&profile, writeRules, param)
			fmt.Fprintf(&linkable, " (subpath %s)", param)
		}
	}
	if linkable.Len() > 0 { // both ends of a hard link must match one rule
		fmt.Fprintf(&profile, "(allow file-link%s)\n", &linkable)
	}
	for _, port := range append(p.localPorts(), proxyPort) {
		fmt.Fprintf(&profile, "(allow network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	for _, port := range p.Network.ReservedPorts() { // a command must not stand in for a service that is down
		fmt.Fprintf(&profile, "(deny network-bind network-inbound (local ip \"*:%d\"))\n", port)
	}
	return append(args, "-p", profile.String())
}

// localPorts lists the loopback ports that the rule opens by number, for
// programs that know no proxy, such as a database's client.
func (p Policy) localPorts() (ports []uint16) {
	for _, place := range p.Network.Open {
		if place.Port != 0 && place.Range.Addr().IsLoopback() && !slices.Contains(ports, place.Port) {
			ports = append(ports, place.Port)
		}
	}
	return ports
}
