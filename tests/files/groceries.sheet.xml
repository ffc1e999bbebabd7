<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>
<row r="1"><c r="A1" t="inlineStr"><is><t>Shopping list</t></is></c></row>
<row r="3"><c r="A3" t="inlineStr"><is><t>Key</t></is></c><c r="B3" t="inlineStr"><is><t>English</t></is></c><c r="C3" t="inlineStr"><is><t>German</t></is></c><c r="D3" t="inlineStr"><is><t>Length</t></is></c></row>
<row r="4"><c r="A4" t="inlineStr"><is><t>spices</t></is></c><c r="B4" t="inlineStr"><is><t>Salt &amp; pepper</t></is></c><c r="C4" s="1" t="s"><v>0</v></c><c r="D4"><f>LEN(C4)</f><v>14</v></c></row>
<row r="5"><c r="A5" t="inlineStr"><is><t>bread</t></is></c><c r="B5" t="inlineStr"><is><t>Bread</t></is></c><c r="D5"><f>LEN(C5)</f><v>0</v></c></row>
<row><c t="inlineStr"><is><t>cheese</t></is></c><c t="inlineStr"><is><t>Cheese</t></is></c><c t="inlineStr"><is><t>Käse</t></is></c></row>
</sheetData></worksheet>
