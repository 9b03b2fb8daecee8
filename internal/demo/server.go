package demo

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// The demo must build with nothing but Docker: no base image to pull, and no
// compiler. So its web server is written out here as a static linux/amd64
// program of a few system calls. It answers every request on port 8080 with
// index.html from its working folder.

const (
	loadAddress = 0x400000
	headersSize = 64 + 56 // the ELF header and one program header
	bufferSize  = 1 << 16
	serverPort  = 8080
)

// Linux system calls on amd64.
const (
	sysRead, sysWrite, sysOpen, sysClose = 0, 1, 2, 3
	sysSendfile, sysSocket, sysAccept    = 40, 41, 43
	sysBind, sysListen, sysFork, sysExit = 49, 50, 57, 60
	sysSigaction                         = 13
)

// operand is machine code that leaves a value in rax.
type operand []byte

func number(n uint32) operand { return binary.LittleEndian.AppendUint32([]byte{0xb8}, n) } // mov eax, n

// saved is the value kept in r12, r13 or r14, which system calls leave alone.
func saved(slot byte) operand { return []byte{0x4c, 0x89, 0xe0 + 8*slot} } // mov rax, r12+slot

type program struct{ bytes []byte }

func (p *program) here() uint32 { return loadAddress + headersSize + uint32(len(p.bytes)) }

func (p *program) emit(code ...byte) { p.bytes = append(p.bytes, code...) }

// data places bytes in the program and returns their address.
func (p *program) data(contents []byte) operand {
	defer p.emit(contents...)
	return number(p.here())
}

func (p *program) syscall(call uint32, args ...operand) {
	moves := [][]byte{{0x48, 0x89, 0xc7}, {0x48, 0x89, 0xc6}, {0x48, 0x89, 0xc2}, {0x49, 0x89, 0xc2}} // mov rdi|rsi|rdx|r10, rax
	for i, arg := range args {
		p.emit(arg...)
		p.emit(moves[i]...)
	}
	p.emit(number(call)...)
	p.emit(0x0f, 0x05)
}

func (p *program) save(slot byte) { p.emit(0x49, 0x89, 0xc4+slot) } // mov r12+slot, rax

func (p *program) jumpUnlessZero(value operand, target uint32) {
	p.emit(value...)
	p.emit(0x48, 0x85, 0xc0, 0x0f, 0x85) // test rax, rax; jnz
	p.bytes = binary.LittleEndian.AppendUint32(p.bytes, target-(p.here()+4))
}

func serverProgram() []byte {
	const (
		listener, connection, scratch = 0, 1, 2
		afInet, sockStream            = 2, 1
		sigchld, sigIgnore            = 17, 1
		header                        = "HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
	)
	var p program
	zero, buffer := number(0), number(loadAddress+bufferSize)
	address := p.data([]byte{afInet, 0, serverPort >> 8, serverPort & 0xff, 15: 0})
	ignore := p.data([]byte{sigIgnore, 31: 0})
	headerText := p.data([]byte(header))
	page := p.data([]byte("index.html\x00"))

	entry := p.here()
	p.syscall(sysSigaction, number(sigchld), ignore, zero, number(8)) // so that ended children need no wait
	p.syscall(sysSocket, number(afInet), number(sockStream), zero)
	p.save(listener)
	p.syscall(sysBind, saved(listener), address, number(16))
	p.syscall(sysListen, saved(listener), number(64))
	p.save(connection) // 0, so the first round closes standard input

	serve := p.here()
	p.syscall(sysClose, saved(connection))
	p.syscall(sysAccept, saved(listener), zero, zero)
	p.save(connection)
	p.syscall(sysFork)
	p.save(scratch)
	p.jumpUnlessZero(saved(scratch), serve)

	p.syscall(sysRead, saved(connection), buffer, number(bufferSize))
	p.syscall(sysWrite, saved(connection), headerText, number(uint32(len(header))))
	p.syscall(sysOpen, page, zero)
	p.save(scratch)
	p.syscall(sysSendfile, saved(connection), saved(scratch), zero, number(bufferSize))
	p.syscall(sysExit, zero)
	return executable(p.bytes, entry)
}

// executable wraps a program in one segment, with the request buffer after it.
func executable(code []byte, entry uint32) []byte {
	var file bytes.Buffer
	_ = binary.Write(&file, binary.LittleEndian, struct { // writing to memory cannot fail
		elf.Header64
		elf.Prog64
	}{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT),
			Entry: uint64(entry), Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
		},
		elf.Prog64{
			Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W | elf.PF_X), Vaddr: loadAddress, Paddr: loadAddress,
			Filesz: uint64(headersSize + len(code)), Memsz: 2 * bufferSize, Align: 0x1000,
		},
	})
	return append(file.Bytes(), code...)
}
