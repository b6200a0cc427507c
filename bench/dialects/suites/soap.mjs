import http from "node:http";
import soap from "soap";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

const names = ["AddNote", "DeleteNote", "GetNote"];
const each = (line) => names.map(line).join("");
const body = '<soap:body use="literal" namespace="urn:notes"/>';
const wsdl = `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
  xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:tns="urn:notes" targetNamespace="urn:notes">
  <message name="In"><part name="title" type="xsd:string"/></message>
  <message name="Out"><part name="result" type="xsd:string"/></message>
  <portType name="Port">${each((name) => `<operation name="${name}"><input message="tns:In"/><output message="tns:Out"/></operation>`)}</portType>
  <binding name="Binding" type="tns:Port"><soap:binding style="rpc" transport="http://schemas.xmlsoap.org/soap/http"/>
  ${each((name) => `<operation name="${name}"><soap:operation soapAction="${name}"/><input>${body}</input><output>${body}</output></operation>`)}</binding>
  <service name="Notes"><port name="Port" binding="tns:Binding"><soap:address location="http://127.0.0.1/notes"/></port></service>
</definitions>`;

for (const version of ["1.1", "1.2"]) {
  const forceSoap12Headers = version === "1.2";
  const Fault = forceSoap12Headers
    ? { Code: { Value: "soap:Sender" }, Reason: { Text: "That title is taken" } }
    : { faultcode: "soap:Client", faultstring: "That title is taken" };
  const Port = {
    AddNote({ title }) {
      if (notes.has(title)) throw { Fault };
      return { result: addNote(title).title };
    },
    DeleteNote: ({ title }) => ({ result: notes.delete(title) }),
    GetNote: ({ title }) => ({ result: title }),
  };
  const server = http.createServer();
  const origin = await recorded(await listen(server));
  await new Promise((callback) => soap.listen(server, { path: "/notes", services: { Notes: { Port } }, xml: wsdl, forceSoap12Headers, callback }));
  const client = await soap.createClientAsync(`${origin}/notes?wsdl`, { forceSoap12Headers, endpoint: `${origin}/notes` });
  const note = { title: "Fault" };
  await noteCase(`${version}-add`, 1, () => client.AddNoteAsync(note));
  await noteCase(`${version}-fault`, 1, () => client.AddNoteAsync(note));
  await noteCase(`${version}-get`, 0, () => client.GetNoteAsync(note));
  await noteCase(`${version}-delete`, 1, () => client.DeleteNoteAsync(note));
  await noteCase(`${version}-delete-already-gone`, 1, () => client.DeleteNoteAsync(note));
}
process.exit();
